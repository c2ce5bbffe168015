//go:build aws && bench

package bench

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/fifobot/fifobot/shared/internal/awstest"
	"github.com/fifobot/fifobot/shared/internal/samtemplate"
)

const nowhere = "http://127.0.0.1:1"

func BenchmarkStart(b *testing.B) {
	ingress, err := awstest.Build("Ingress")
	must(b, err)
	bare := baseline(b, "barelambda")
	template, err := samtemplate.Load(filepath.Join(awstest.Root(), "template.yaml"), samtemplate.Options{Stack: "bench", Endpoint: nowhere, URL: nowhere})
	must(b, err)
	functions, err := template.Functions()
	must(b, err)
	var env []string
	for name, value := range functions["Ingress"].Env {
		env = append(env, name+"="+value)
	}
	env = append(env, "AWS_ENDPOINT_URL="+nowhere, "AWS_REGION="+samtemplate.Region, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=bench", "AWS_SECRET_ACCESS_KEY=stand-in", "AWS_XRAY_DAEMON_ADDRESS="+traceSink(b))

	p := interleave(101, func() float64 { return untilReady(b, ingress, env) }, func() float64 { return untilReady(b, bare, env) })
	section("From process start to ready, in ms: median of 101 (range)")
	detail("ingress\t%s", spread("%.2f", p.a))
	detail("bare aws-lambda-go\t%s", spread("%.2f", p.b))
	atMost("Ingress from start to ready, against a bare function", "%.1f times", median(p.ratios()), 5)
}

// untilReady returns the milliseconds until a function asks the runtime API for
// its first event, which is where Lambda ends its initialisation.
func untilReady(b *testing.B, program string, env []string) float64 {
	asked := make(chan time.Time, 1)
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/2018-06-01/runtime/invocation/next" {
			asked <- time.Now()
			<-r.Context().Done()
		}
	}))
	defer api.Close()
	cmd := exec.Command(program)
	cmd.Env, cmd.Stderr = append(env[:len(env):len(env)], "AWS_LAMBDA_RUNTIME_API="+api.Listener.Addr().String()), os.Stderr
	start := time.Now()
	must(b, cmd.Start())
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	select {
	case at := <-asked:
		return millis(at.Sub(start))
	case <-time.After(time.Minute):
		b.Fatalf("%s never asked for an event", program)
		return 0
	}
}

// BenchmarkZip builds ingress for Lambda's processor, as `sam build` does.
func BenchmarkZip(b *testing.B) {
	dir := b.TempDir()
	run(b, "make", "build-Ingress", "ARTIFACTS_DIR="+dir)
	program, err := os.ReadFile(filepath.Join(dir, "bootstrap"))
	must(b, err)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	file, err := archive.Create("bootstrap")
	must(b, err)
	_, err = file.Write(program)
	must(b, err)
	must(b, archive.Close())
	atMost("Ingress's zip, for arm64", "%.2f MB", float64(packed.Len())/1e6, 8)
}
