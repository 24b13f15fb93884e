"""``ocr``: finds elements by the text on them, on the CPU."""
