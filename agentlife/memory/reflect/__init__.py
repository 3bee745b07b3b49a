"""Reflection: after a conversation, a language model reads it and says how the memory should change.

1. `stretches` cuts the unread talk into pieces of about a dozen exchanges.
2. `request` shows the model one piece, with the memories that it may touch.
3. `operations` reads the answer, and `checks` ties each operation to the words that it rests on.
4. `changes` writes the lines, their `cues`, the summary and the mark that the piece has been read.

`waiting` knows what is due, `reflector` makes the calls, and `memory/view.py` looks the results up.
"""
