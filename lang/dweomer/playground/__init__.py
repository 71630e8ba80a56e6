"""The playground: a page that runs this package under Pyodide, in a worker.

`session.py` is the Python that the worker calls. `web/` is the page: start at `main.js`. `site/playground.py` builds
the two into a site, with the help of `packing.py`.
"""
