"""The one-call functions and the shipped models behind them."""
