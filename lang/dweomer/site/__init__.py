"""The static site that `dweomer docs` builds."""
