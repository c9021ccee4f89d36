"""Words, sentences, Markdown blocks and shell output, in any script. No I/O."""
