// Command grafana writes the chart's Grafana dashboards.
package main

//go:generate go run . ../../charts/kerf/dashboards

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: grafana DIRECTORY")
	}
	files, err := render()
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func boards() []board { return []board{cluster(), node(), workloads(), costs()} }

// render returns each dashboard's JSON, by file name.
func render() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, board := range boards() {
		built, err := board.build()
		if err != nil {
			return nil, fmt.Errorf("dashboard %s: %w", board.uid, err)
		}
		content, err := json.MarshalIndent(built, "", "  ")
		if err != nil {
			return nil, fmt.Errorf("dashboard %s: %w", board.uid, err)
		}
		files[board.uid+".json"] = append(content, '\n')
	}
	return files, nil
}
