"""Where and how a recording departs from its prompt, from CTC emissions."""
