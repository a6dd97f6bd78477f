"""Finds the line that an offset is on."""


class Lines:
    def __init__(self, text):
        self.text = text

    def at(self, offset):
        return self.text.count("\n", 0, offset) + 1
