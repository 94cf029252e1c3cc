// Package chaos holds the tests that run the real kerf-scheduler against a real API server while things go wrong:
// one fault at a time in the tests named for it, and all at once in the seeded run behind `make chaos`.
// Nodes and cards are simulated: they are objects with no kubelet behind them.
package chaos
