package ledger

// firstFit rates everything alike, which leaves the order that settles ties: node name, then card index.
type firstFit struct{}

func (firstFit) cardCost(*fit, int, Load, Load) Cost { return Cost{} }
func (firstFit) nodeCost(*fit) Cost                  { return Cost{} }
