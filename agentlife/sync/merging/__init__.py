"""The one merge behind `sync`, the merge driver, conflict copies and `merge`. It reads and writes no file."""
