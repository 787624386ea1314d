"""Word's formats, through anydoc. Its model lacks some things, so each file is edited before it is handed over."""
