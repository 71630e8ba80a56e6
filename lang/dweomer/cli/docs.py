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
    for ruleset in options.rulesets:
        ruleset_package(loader, ruleset)
    rulesets = [require_ruleset(loader, each).resolve() for each in options.rulesets]
    try:
        pages = build_site(search_path(options), rulesets, options.out, options.pages, playground=options.playground)
    except (SiteError, PlaygroundError) as error:
        raise UsageError(str(error)) from None
    show(f"built {counted(pages, 'page')}; open {options.out / 'index.html'}")
    if options.playground:
        show(f"the playground needs a server: python -m http.server --directory {options.out}")
    return FINE
