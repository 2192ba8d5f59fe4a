"""tools/leak-corpus: the verdicts on programs whose truth is known."""
