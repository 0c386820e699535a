fn main() -> std::process::ExitCode {
    sgdem::cli::main()
}
