from io import BytesIO


def drawn(script, **fewer):
    """The numbers of one of the book's scripts, once its figure has been drawn from them."""
    numbers = script.run(**fewer)
    script.draw(numbers).savefig(BytesIO(), format="raw", dpi=30)
    return numbers
