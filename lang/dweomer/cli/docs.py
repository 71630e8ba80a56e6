"""`dweomer docs`"""

import argparse

from dweomer.cli.loading import loader_for, require_ruleset, ruleset_package
from dweomer.cli.usage import FINE, UsageError, require_extra, search_path
from dweomer.console.printing import counted, show
from dweomer.site.build import SiteError, build_site
from dweomer.site.playground import PlaygroundError


def command(options: argparse.Namespace) -> int:
    require_extra("zensical", "docs")
    if options.pages and not options.pages.is_dir():
        raise UsageError(f"--pages {options.pages}: there is no such folder")
    if options.pages and options.pages.resolve().is_relative_to(options.out.resolve()):
        raise UsageError("the site would replace your pages; give --out a folder that does not hold them")
    loader = loader_for(options)
    names = [*options.rulesets, *options.mods]
    for name in names:
        ruleset_package(loader, name)
    rulesets = [require_ruleset(loader, name).resolve() for name in names]
    folders = search_path(options)
    if options.mods:  # a mod can `use` the game's rulesets, wherever they lie
        folders = [*(each.parent for each in rulesets[: len(options.rulesets)]), *folders]
    try:
        pages = build_site(folders, rulesets, options.out, options.pages, playground=options.playground)
    except (SiteError, PlaygroundError) as error:
        raise UsageError(str(error)) from None
    show(f"built {counted(pages, 'page')}; open {options.out / 'index.html'}")
    if options.playground:
        show(f"the playground needs a server: python -m http.server --directory {options.out}")
    return FINE
