// check.exe, the one file that a customer starts. It runs `bin\hwlimits.exe check spec.toml`. It stands outside
// bin\, where Windows would not find our libraries, so it uses none.
#include <windows.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

namespace fs = std::filesystem;

constexpr int bad_input_status = 2;
constexpr int broken_status = 4;

/// Leaves room for a slow start, and for the verdict, within half a minute.
constexpr const wchar_t* time_limit = L" --within 26s";

void tell(std::string_view text) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
}

fs::path own_folder() {
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(nullptr, name.data(), static_cast<DWORD>(name.size())));
  return fs::path(name).parent_path();
}

/// As they were typed, so that nothing needs quoting again. Only quotes count in the program's own name.
std::wstring own_arguments() {
  const wchar_t* rest = GetCommandLineW();
  for (bool is_quoted = false; *rest != L'\0' && (is_quoted || (*rest != L' ' && *rest != L'\t')); ++rest)
    is_quoted = is_quoted != (*rest == L'"');
  return rest;
}

/// Then the window is ours alone, and closes when we end.
bool has_own_window() {
  std::array<DWORD, 2> processes{};
  DWORD mode = 0;
  return GetConsoleProcessList(processes.data(), processes.size()) == 1 &&
         GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode);
}

/// As an installer or a scheduled task may start it. Nobody could press a key there.
bool is_hidden() {
  STARTUPINFOW start{};
  GetStartupInfoW(&start);
  const bool was_asked_to_hide = (start.dwFlags & STARTF_USESHOWWINDOW) != 0 && start.wShowWindow == SW_HIDE;
  return was_asked_to_hide || GetConsoleWindow() == nullptr;
}

bool can_write_in(const fs::path& folder) {
  HANDLE trial = CreateFileW((folder / L".hwlimits-trial.tmp").c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                             FILE_FLAG_DELETE_ON_CLOSE, nullptr);
  return trial != INVALID_HANDLE_VALUE && CloseHandle(trial);
}

/// The child shares the console, so it gets Ctrl+C itself. If the window is closed, it has a result to save first.
BOOL WINAPI leave_to_child(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(4800);
  return TRUE;
}

int run_and_wait(const fs::path& program, std::wstring line) {
  // It stays open, so that the child ends when this process does.
  HANDLE job = CreateJobObjectW(nullptr, nullptr);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
  SetConsoleCtrlHandler(leave_to_child, TRUE);

  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = GetStdHandle(STD_INPUT_HANDLE);
  start.hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE);
  start.hStdError = GetStdHandle(STD_ERROR_HANDLE);
  PROCESS_INFORMATION child{};
  if (!CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT, nullptr, nullptr, &start, &child)) {
    tell("Windows did not start bin\\hwlimits.exe (error " + std::to_string(GetLastError()) +
         "). A virus scanner or a company's rule may have blocked it.\n");
    return broken_status;
  }
  AssignProcessToJobObject(job, child.hProcess);
  ResumeThread(child.hThread);
  WaitForSingleObject(child.hProcess, INFINITE);
  DWORD status = broken_status;
  GetExitCodeProcess(child.hProcess, &status);
  if (static_cast<int>(status) >= 0) return static_cast<int>(status);
  tell("bin\\hwlimits.exe crashed, or lacks one of its files. Unpack the whole zip file again.\n");
  return broken_status;
}

/// The vendor names its program in this file, in UTF-8 and with variables such as %ProgramFiles%.
std::wstring program_to_profile(const fs::path& folder) {
  std::string line;
  std::getline(std::ifstream(folder / L"profile.txt"), line);
  std::wstring typed(line.size(), L'\0');
  typed.resize(MultiByteToWideChar(CP_UTF8, 0, line.data(), static_cast<int>(line.size()), typed.data(),
                                   static_cast<int>(typed.size())));
  std::erase_if(typed, [](wchar_t letter) { return letter == L'"' || letter == L'\xfeff'; });
  std::wstring expanded(32768, L'\0');
  ExpandEnvironmentStringsW(typed.c_str(), expanded.data(), static_cast<DWORD>(expanded.size()));
  return expanded.substr(0, expanded.find(L'\0'));
}

int check(bool is_double_click) {
  const fs::path folder = own_folder();
  const fs::path program = folder / L"bin" / L"hwlimits.exe";
  if (std::error_code error; !fs::exists(program, error)) {
    // Explorer runs a program from inside a zip by unpacking only that.
    tell(
        "Unpack the whole zip file first: right-click it, and choose \"Extract All\".\n"
        "Then start check.exe in the new folder.\n");
    return bad_input_status;
  }
  std::wstring arguments = own_arguments();
  if (is_double_click) {
    tell("Checking this computer. That takes up to half a minute.\n\n");
    std::error_code error;
    fs::current_path(can_write_in(folder) ? folder : fs::temp_directory_path(error), error);
    arguments = L" --plain --html verdict.html --support for-support.json";
    if (const std::wstring vendors = program_to_profile(folder); !vendors.empty())
      arguments += L" --profile \"" + vendors + L"\"";
  }
  const auto has = [&](const wchar_t* flag) { return arguments.find(flag) != std::wstring::npos; };
  if (!has(L"--within") && !has(L"--full")) arguments.insert(0, time_limit);
  const fs::path spec = folder / L"spec.toml";
  return run_and_wait(program, L"hwlimits check \"" + spec.wstring() + L"\"" + arguments);
}

/// While text is selected, which one click starts, all output waits, and the check with it.
void forbid_selecting() {
  SetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), ENABLE_PROCESSED_INPUT | ENABLE_EXTENDED_FLAGS);
}

void wait_for_enter() {
  HANDLE keys = GetStdHandle(STD_INPUT_HANDLE);
  // Key by key, with no echo over the verdict, which may now be selected and copied.
  SetConsoleMode(keys, ENABLE_PROCESSED_INPUT | ENABLE_EXTENDED_FLAGS | ENABLE_QUICK_EDIT_MODE);
  // An Enter from during the check must not close the verdict unread.
  FlushConsoleInputBuffer(keys);
  tell("\nPress Enter to close this window.");
  wchar_t key = 0;
  DWORD count = 0;
  while (ReadConsoleW(keys, &key, 1, &count, nullptr) && count == 1 && key != L'\r' && key != L'\n') {
  }
}

}  // namespace

int main(int count, char** /*arguments*/) {
  // The child inherits this. A library that it lacks would otherwise open a dialog before its first line runs.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
  const bool is_alone = has_own_window();
  const bool is_double_click = is_alone && count == 1 && !is_hidden();
  if (is_alone) forbid_selecting();
  const int status = check(is_double_click);
  SetConsoleCtrlHandler(leave_to_child, FALSE);
  if (is_double_click) wait_for_enter();
  return status;
}
