"""PDF files as a browser prints them."""

import os
import subprocess
import tempfile


def print_with_chromium(html, path, tagged=False):
    source = path.with_suffix(".print.html")
    source.write_text(f"<!doctype html><meta charset=utf-8>{html}", encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run no-pdf-header-footer "
    flags += "disable-background-networking disable-component-update disable-sync"
    if not tagged:
        flags += " disable-pdf-tagging"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " no-sandbox"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        options = [f"--{flag}" for flag in (*flags.split(), f"user-data-dir={profile}", f"print-to-pdf={path}")]
        subprocess.run(["chromium", *options, source.as_uri()], capture_output=True, check=True)
    return path
