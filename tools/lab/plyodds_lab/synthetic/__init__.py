"""The generator of the demo event. Nothing it makes is evidence of accuracy or profit."""
