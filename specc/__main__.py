from specc.cli.main import main

main(prog_name="specc")
