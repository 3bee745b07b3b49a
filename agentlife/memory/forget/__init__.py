"""Forgetting. What goes is decided once and written into tombstones as ids; readers only look those up.

The *subject* is what the user asked to forget. A *passage* is any record that is not a memory, such as a turn, a
summary or a diary paragraph. An *entry* is one line of the tombstone file, and lists the ids that it hides.

1. `forgetting` finds the subject, and starts a `Decision` about it.
2. `proposals` searches for other records, and adds those that plainly state the same fact (see `facts`).
3. `decisions` turns the decision into entries, with all that was made from those records.
4. `trash` copies the lines to the trash, writes the entries and removes the lines. It also restores.
5. `judge` later asks the model for other wordings, which go through steps 3 and 4 too.

Afterwards `new_talk` checks each new exchange, and `old_talk` the earlier talk that a sync or an import brings.
Only `purge` erases words for good.
"""
