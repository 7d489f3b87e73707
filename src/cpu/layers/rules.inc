// The rules, in the order that they are offered a node.
DARTER_RULE(LowerLinear)
