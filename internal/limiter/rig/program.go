package rig

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// patience ends a program that has stopped answering.
const patience = 3 * time.Minute

// A Program is a running process that takes a step on each line of its input, and answers "STEP: ANSWER".
type Program struct {
	*os.Process
	steps   io.Writer
	answers *bufio.Scanner
	// Close ends the input and waits for the program. It returns the program's error output.
	Close func() string
}

// Start runs the command.
func Start(command *exec.Cmd) (*Program, error) {
	var complaints bytes.Buffer
	command.Stderr = &complaints
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	program := &Program{Process: command.Process, steps: input, answers: bufio.NewScanner(output)}
	program.Close = sync.OnceValue(func() string {
		_ = input.Close()
		defer program.killAfter(patience).Stop()
		_ = command.Wait() // A program fails if any step did, which its answers have already told.
		return complaints.String()
	})
	return program, nil
}

// Ask runs one step and returns its answer.
func (p *Program) Ask(step string) (string, error) {
	p.Send(step)
	return p.Answer()
}

// Send starts a step. If the program is dead, Answer says so.
func (p *Program) Send(step string) { _, _ = fmt.Fprintln(p.steps, step) }

// Answer waits for the oldest step that has not been answered.
func (p *Program) Answer() (string, error) {
	defer p.killAfter(patience).Stop()
	if !p.answers.Scan() {
		return "", fmt.Errorf("the program ended with no answer: %s", strings.TrimSpace(p.Close()))
	}
	_, answer, _ := strings.Cut(p.answers.Text(), ": ")
	return answer, nil
}

func (p *Program) killAfter(wait time.Duration) *time.Timer {
	return time.AfterFunc(wait, func() { _ = p.Kill() })
}
