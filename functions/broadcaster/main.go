// Broadcaster is the Lambda function that paces running broadcasts.
package main

import (
	"github.com/fifobot/fifobot/app"
	"github.com/fifobot/fifobot/shared/awsrun"
)

func main() { awsrun.Broadcaster(app.New()) }
