"""Every number about a card-sorting participant, and which of them are tested.

A new measure goes into scores.py if it needs no model, into states.py if it comes from the IOHMM-GLM, and into
rivals.py if it comes from the comparison of models. Tests are made in the order in which the measures stand.
"""
