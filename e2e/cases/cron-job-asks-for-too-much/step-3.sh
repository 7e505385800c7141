kubectl create job -n shop report-1 --from=cronjob/report
