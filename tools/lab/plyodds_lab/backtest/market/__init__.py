"""`plyodds backtest market`: would I have made money?"""
