"""Plain types shared by every layer. No input or output happens here."""
