"""Every number about a card-sorting participant, and which of them are tested.

A new measure goes into scores.py if it needs no model, into fit.py, states.py or stages.py if it comes from the
IOHMM-GLM, and into rivals.py if it comes from the comparison of models. listing.py puts them together, and the tables
of tests follow its order.
"""
