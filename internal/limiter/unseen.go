package limiter

// unseenMemory estimates what a share holds beyond the limiter's count: contexts, code and padding.
type unseenMemory struct {
	bytes, countedBefore int64
}

// update takes NVML's figure, which was read at some moment between two looks at the count.
// The estimate moves only as far as it must. It rises past doubt alone, because memory that was
// measured and then freed would otherwise be charged as unseen, and refuse an honest allocation.
func (u *unseenMemory) update(measured int64, account CardStatus, round uint64) int64 {
	least, most := min(u.countedBefore, account.CountedBytes), max(u.countedBefore, account.CountedBytes)
	if uint16(account.peak>>peakBits) == uint16(round) {
		most = max(most, int64(account.peak&(1<<peakBits-1)))
	}
	u.countedBefore = account.CountedBytes
	u.bytes = max(0, measured-most, min(u.bytes, measured-least))
	return u.bytes
}
