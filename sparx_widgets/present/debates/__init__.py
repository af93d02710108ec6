"""From a fitted graph to a debate: its nodes, links, ids and order."""
