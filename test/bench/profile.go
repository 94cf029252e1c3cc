package main

import (
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// saveProfile fetches one of Kerf's profiles, such as "heap" or "profile?seconds=3", if profiles were asked for.
func (c *cluster) saveProfile(s *contender, name, profile string) {
	if s.pprofAddress == "0" {
		return
	}
	kind, _, _ := strings.Cut(profile, "?")
	path := filepath.Join(c.profiles, strings.NewReplacer(" ", "-", ",", "").Replace(name)+"."+kind+".pprof")
	if err := download("http://"+s.pprofAddress+"/debug/pprof/"+profile, path); err != nil {
		log.Print(err)
	}
}

func download(url, path string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	return os.WriteFile(path, body, 0o644)
}
