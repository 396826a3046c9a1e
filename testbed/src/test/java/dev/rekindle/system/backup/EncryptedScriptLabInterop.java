package dev.rekindle.system.backup;

/** The same tests, with the real datasafed encrypting every file. */
class EncryptedScriptLabInterop extends ScriptLabInterop {
    @Override
    String variables() {
        return "export DATASAFED_ENCRYPTION_ALGORITHM=AES-256-CFB DATASAFED_ENCRYPTION_PASS_PHRASE='open sesame'";
    }
}
