// Sender is the Lambda function that delivers replies and broadcasts.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/awsrun"
)

func main() { awsrun.Sender(app.New()) }
