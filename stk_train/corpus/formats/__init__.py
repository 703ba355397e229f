"""The bytes of one file become records whose values are the strings that were typed."""
