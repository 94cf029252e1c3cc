package handover

import (
	"context"

	"github.com/kerf-sh/kerf/allocator"
)

const (
	movesName = "kerf-moves"
	movesKey  = "moves.json"
)

// A movesRecord has the moves of the last hour. A moved pod may be gone before its replacement is made,
// so no pod could tell the next leader what was reserved.
type movesRecord struct {
	Version int              `json:"version"`
	Moves   []allocator.Move `json:"moves"`
}

// LoadMoves returns those that were saved, which may be none.
func (s Store) LoadMoves(ctx context.Context) ([]allocator.Move, error) {
	var record movesRecord
	if err := s.load(ctx, movesName, movesKey, &record); err != nil {
		return nil, err
	}
	return record.Moves, nil
}

// SaveMoves replaces those that were saved.
func (s Store) SaveMoves(ctx context.Context, moves []allocator.Move) error {
	return s.save(ctx, movesName, movesKey, movesRecord{version, moves})
}
