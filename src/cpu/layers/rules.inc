// The rules, in the order that they are offered a node.
DARTER_RULE(LowerLinear)
DARTER_RULE(LowerPool)
DARTER_RULE(LowerBilinear)
DARTER_RULE(LowerRearrangement)
