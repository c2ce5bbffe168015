// Ingress is the Lambda function that verifies, stores and queues webhooks.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/awsrun"
)

func main() { awsrun.Ingress(app.New()) }
