"""PDF files in which the test chooses the place of every line."""

from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT, LEADING = 595, 842, 13


def lines(*texts, x=72, top=100, size=10, font="Times-Roman"):
    """One under another. An empty one leaves space."""
    return [(text, x, top + index * LEADING * size / 10, size, font) for index, text in enumerate(texts) if text]


def draw(path, *pages, turn=0, **options):
    """Each page is a list of what `lines` gives. `turn` sets the text at that angle."""
    canvas = Canvas(str(path), pagesize=(WIDTH, HEIGHT), **options)
    for page in pages:
        canvas.translate(WIDTH / 2, HEIGHT / 2)
        canvas.rotate(turn)
        for text, x, top, size, font in page:
            canvas.setFont(font, size)
            canvas.drawString(x - WIDTH / 2, HEIGHT / 2 - top, text)
        canvas.showPage()
    canvas.save()
    return path
