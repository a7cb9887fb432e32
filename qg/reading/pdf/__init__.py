"""PDF, which records only where each glyph is drawn. `reader.py` lists the steps from there to paragraphs."""

from qg.reading.pdf.reader import read_pdf

__all__ = ["read_pdf"]
