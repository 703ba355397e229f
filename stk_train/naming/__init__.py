"""Topics' names from a language model, when the user asks for them."""
