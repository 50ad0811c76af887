"""Games and analyses in, win/draw/loss prices out."""
