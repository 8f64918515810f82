; Installs for one user, with no administrator. `package` defines VERSION, FILES and OUTPUT.
Target amd64-unicode
Name Kernelpad
OutFile "${OUTPUT}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\Kernelpad"

!include MUI2.nsh
!include LogicLib.nsh
!include WordFunc.nsh
!include WinMessages.nsh

!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\Kernelpad"
InstallDirRegKey HKCU "${UNINSTALL}" InstallLocation
!define MUI_ICON "../../assets/icon/kernelpad.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\Kernelpad.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Leaves the user's PATH in $0. A value too long for NSIS reads as if there were none, and writing it back would
; destroy it, so this jumps to `unsafe` unless there is room to spare.
!macro ReadPath unsafe
  ClearErrors
  ReadRegStr $0 HKCU Environment Path
  ${If} ${Errors}
    ${For} $1 0 9999
      EnumRegValue $2 HKCU Environment $1
      StrCmp $2 Path ${unsafe}
      ${IfThen} $2 == "" ${|} ${Break} ${|}
    ${Next}
  ${EndIf}
  StrLen $1 ";$0;$INSTDIR\bin;"
  IntOp $1 $1 + 1
  IntCmp $1 ${NSIS_MAX_STRLEN} ${unsafe} 0 ${unsafe}
!macroend

; Leaves $0 without the command's folder in $1.
!macro WithoutOurFolder
  ${WordReplace} ";$0;" ";$INSTDIR\bin;" ";" "+" $1
  StrCpy $1 $1 -1 1
!macroend

!macro WritePath value
  WriteRegExpandStr HKCU Environment Path "${value}"
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

Section
  SetOutPath "$INSTDIR"
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\Uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Kernelpad.lnk" "$INSTDIR\Kernelpad.exe"
  WriteRegStr HKCU "${UNINSTALL}" DisplayName Kernelpad
  WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\Kernelpad.exe"
  WriteRegStr HKCU "${UNINSTALL}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\Uninstall.exe"'

  ; Offered under "Open with"; what a double click opens stays as it is.
  WriteRegStr HKCU "Software\Classes\Kernelpad.cu" "" "CUDA source"
  WriteRegStr HKCU "Software\Classes\Kernelpad.cu\shell\open\command" "" '"$INSTDIR\Kernelpad.exe" "%1"'
  WriteRegStr HKCU "Software\Classes\.cu\OpenWithProgids" Kernelpad.cu ""

  !insertmacro ReadPath too_long
  !insertmacro WithoutOurFolder
  ${If} $0 == ""
    !insertmacro WritePath "$INSTDIR\bin"
  ${ElseIf} $0 == $1
    !insertmacro WritePath "$0;$INSTDIR\bin"
  ${EndIf}
  Return
too_long:
  MessageBox MB_OK "Your PATH is too long to be changed safely. For the kernelpad command, add $INSTDIR\bin to it." /SD IDOK
SectionEnd

; Settings and projects stay.
Section Uninstall
  ClearErrors
  Delete "$INSTDIR\Kernelpad.exe"
  Delete "$INSTDIR\bin\kernelpad.exe"
  ${If} ${Errors}
    Abort "Close Kernelpad, then uninstall it again."
  ${EndIf}
  Delete "$INSTDIR\Licences.txt"
  Delete "$INSTDIR\Uninstall.exe"
  RMDir "$INSTDIR\bin"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Kernelpad.lnk"
  DeleteRegKey HKCU "Software\Classes\Kernelpad.cu"
  DeleteRegValue HKCU "Software\Classes\.cu\OpenWithProgids" Kernelpad.cu

  !insertmacro ReadPath done
  !insertmacro WithoutOurFolder
  ${If} $0 != $1
    !insertmacro WritePath $1
  ${EndIf}
done:
  DeleteRegKey HKCU "${UNINSTALL}"
SectionEnd
