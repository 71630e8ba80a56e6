"""What PyInstaller needs to put Dweomer into a frozen game.

It finds this folder through the `pyinstaller40` entry point, and runs `hook-dweomer.py`. Nothing else imports it.
"""

import os


def hook_folders() -> list[str]:
    return [os.path.dirname(__file__)]
