"""Chinese characters, as the inside of a regular expression's character class."""

HAN = "\u3400-\u9fff"
