"""The part of an import that stays on the operator's computer: the file and its passwords."""
