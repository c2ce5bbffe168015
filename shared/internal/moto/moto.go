// Package moto runs moto, a stand-in for AWS, and creates a stack's table and
// queues in it. It serves `sam local` and the tests.
package moto

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/fifobot/fifobot/shared/internal/core"
	"github.com/fifobot/fifobot/shared/internal/samtemplate"
)

// Server is a running moto. As an [http.Handler] it is AWS's API.
type Server struct {
	process *Process
	url     string
	client  *http.Client

	// mu lets one call in at a time: moto's conditions and transactions are
	// not atomic under concurrent calls.
	mu sync.Mutex
	// changed holds, by queue URL, a channel that is closed at its next change.
	changed map[string]chan struct{}
}

// Start runs the moto_server program on a loopback port and waits until it answers.
func Start(ctx context.Context, program string) (*Server, error) {
	address, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	env := []string{"PATH=" + os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false"}
	process, err := Run(ctx, address, env, io.Discard, program, "-H", host, "-p", port)
	if err != nil {
		return nil, err
	}
	return &Server{
		process: process, url: "http://" + address, changed: map[string]chan struct{}{},
		client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}, nil
}

// Close ends moto, and with it everything that it held.
func (s *Server) Close() { s.process.Stop() }

// Config returns an SDK configuration with made-up keys for the API at endpoint.
// It reads nothing from the environment, so it cannot reach a real account.
func Config(endpoint, accessKey string) aws.Config {
	return aws.Config{
		Region: samtemplate.Region, BaseEndpoint: &endpoint,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, "stand-in", ""),
	}
}

// CreateStack creates the template's tables and queues, under a stack with its
// parameters and outputs. Moto lacks or mishandles the other resources.
func CreateStack(ctx context.Context, cfg aws.Config, name string, t *samtemplate.Template) error {
	type object = map[string]any
	var plainQueues []string
	for id, r := range t.Resources {
		if r.Type == samtemplate.TypeQueue && r.Properties["RedrivePolicy"] == nil {
			plainQueues = append(plainQueues, id)
		}
	}
	parameters, resources, outputs := object{}, object{}, object{}
	for id, r := range t.Resources {
		if r.Type != samtemplate.TypeQueue && r.Type != samtemplate.TypeTable {
			continue
		}
		resource := object{"Type": r.Type, "Properties": r.Properties}
		if r.Properties["RedrivePolicy"] != nil {
			resource["DependsOn"] = plainQueues
		}
		resources[id] = resource
	}
	for key, value := range t.Parameters {
		parameters[key] = object{"Type": "String", "Default": value}
	}
	for key, value := range t.Outputs {
		outputs[key] = object{"Value": value}
	}
	body, err := json.Marshal(object{"Parameters": parameters, "Resources": resources, "Outputs": outputs})
	if err != nil {
		return err
	}
	_, err = cloudformation.NewFromConfig(cfg).CreateStack(ctx, &cloudformation.CreateStackInput{StackName: &name, TemplateBody: aws.String(string(body))})
	return err
}

// FreeAddress returns a loopback address that nothing listens on just now.
func FreeAddress() (string, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return l.Addr().String(), l.Close()
}

// Process is a server program that cannot outlive this one.
type Process struct {
	leash io.Closer
	ended chan struct{}
}

// leash runs a program until it ends or standard input closes, which the system
// sees to even when this process is killed. It ignores Ctrl-C, so that its
// owner can finish first.
const leash = `trap '' INT
exec 3<&0
"$@" </dev/null 3<&- &
program=$!
{ read -r _ <&3; kill "$program"; } >/dev/null 2>&1 &
wait "$program"`

// Run starts a program and waits until it listens at address.
func Run(ctx context.Context, address string, env []string, output io.Writer, program string, args ...string) (*Process, error) {
	if _, err := exec.LookPath(program); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", append([]string{"-c", leash, "sh", program}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, output, output, 5*time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{leash: stdin, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(p.ended)
	}()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	for {
		if conn, err := net.Dial("tcp", address); err == nil {
			return p, conn.Close()
		}
		select {
		case <-p.ended:
			return nil, fmt.Errorf("%s ended before it listened (%v); run it by itself to see why", program, cmd.ProcessState)
		default:
		}
		if err := (core.SystemClock{}).Sleep(ctx, 20*time.Millisecond); err != nil {
			p.Stop()
			return nil, fmt.Errorf("waiting for %s: %w", filepath.Base(program), err)
		}
	}
}

// Stop ends the program and waits for that.
func (p *Process) Stop() {
	_ = p.leash.Close()
	<-p.ended
}
