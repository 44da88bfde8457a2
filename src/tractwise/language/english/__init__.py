"""All that is particular to English: its dictionary, its numerals, its spelling and the names of its vowels."""
