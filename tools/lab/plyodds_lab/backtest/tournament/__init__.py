"""`plyodds backtest tournament`: title odds of past events, beside what happened."""
