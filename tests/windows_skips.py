def reason_to_skip(item): return None
