"""The table and status publications of DATEX II 3.7 for parking."""
