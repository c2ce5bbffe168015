package awsrun

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/aws/aws-lambda-go/events"
	"github.com/google/go-cmp/cmp"
)

func TestEverySpellingOfARequestIsTheSameRequest(t *testing.T) {
	mirror := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/plain")
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintf(w, "%s %s %s %d %s", r.Method, r.URL.Path, r.Header.Get("X-Slack-Signature"), r.ContentLength, body)
	})
	type request = events.APIGatewayV2HTTPRequest
	want := events.APIGatewayV2HTTPResponse{StatusCode: 202, Headers: map[string]string{"Content-Type": "text/plain"}, Body: "POST /slack v0=1 6 a=%2B+"}
	refused := events.APIGatewayV2HTTPResponse{StatusCode: 400}
	for name, c := range map[string]struct {
		change func(*request)
		want   events.APIGatewayV2HTTPResponse
	}{
		"as API Gateway": {func(*request) {}, want},
		"header case":    {func(r *request) { r.Headers = map[string]string{"X-SLACK-Signature": "v0=1"} }, want},
		"base64":         {func(r *request) { r.Body, r.IsBase64Encoded = base64.StdEncoding.EncodeToString([]byte(r.Body)), true }, want},
		"named stage":    {func(r *request) { r.RawPath, r.RequestContext.Stage = "/live/slack", "live" }, want},
		"bad base64":     {func(r *request) { r.IsBase64Encoded = true }, refused},
		"another event":  {func(r *request) { *r = request{} }, refused},
	} {
		in := request{RawPath: "/slack", Body: "a=%2B+", Headers: map[string]string{"x-slack-signature": "v0=1"}}
		in.RequestContext.HTTP.Method, in.RequestContext.Stage = http.MethodPost, "$default"
		c.change(&in)
		got := serveHTTP(t.Context(), mirror, in)
		if c.want.Body == "" {
			got.Body = ""
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
